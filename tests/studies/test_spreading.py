import multiprocessing
import os
import signal
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import swarmscope as ss
from swarmscope.studies import Background, Plan

FORK = multiprocessing.get_context("fork")


def test_threads_give_the_local_numbers(small, local, same_numbers):
    with ThreadPoolExecutor(3) as executor:
        same_numbers(ss.study(**small, executor=executor), local)


def test_processes_give_the_local_numbers_and_lost_tasks_are_tried_again(
    small, local, same_numbers, tmp_path
):
    with ProcessPoolExecutor(2, FORK) as broken:
        broken.submit(os._exit, 1).exception()
        with pytest.raises(ss.SwarmscopeError, match=r"workers stopped.*BrokenProcessPool"):
            ss.study(**small, executor=broken, out=tmp_path)
    with ThreadPoolExecutor(1) as faulty:
        submit = faulty.submit
        faulty.submit = lambda *task: submit(divmod, 1, 0)
        lost = ss.study(**small, executor=faulty, out=tmp_path)
    assert lost.runs.error.str.startswith("ZeroDivisionError").all()
    assert lost.summary.success_rate.tolist() == [0, 0, 0] and lost.bands().empty
    with ProcessPoolExecutor(2, FORK) as executor:
        same_numbers(ss.study(**small, executor=executor, out=tmp_path), local)


def exit_on_the_left(x):
    return os._exit(1) if x[0] < 0 else x[0]


def test_a_crashed_pool_ends_the_study_and_blames_no_run():
    problems = [ss.Problem(exit_on_the_left, (k, k + 1), dim=1, trace=False) for k in (0, -1)]
    with ProcessPoolExecutor(1, FORK) as executor, pytest.raises(ss.SwarmscopeError) as caught:
        ss.study(problems, ss.RandomSearch(), repeats=2, max_evaluations=9, executor=executor)
    assert caught.value.result.summary.status.tolist() == ["ok", "pending"]


def test_opencl_after_a_fork_is_refused(small, opencl):
    import pyopencl  # noqa: F401

    with ProcessPoolExecutor(1, FORK) as executor:
        study = ss.study(**small, backend=opencl, executor=executor)
    assert study.runs.error.str.contains("get_context('spawn')", regex=False).all()


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_numbers(small, same_numbers, tmp_path):
    import dask
    import distributed

    own = os.getpid()

    def objective(x):
        # The first worker to get here stalls until it is killed.
        if os.getpid() != own:
            try:
                (tmp_path / "stalled").symlink_to(str(os.getpid()))
                time.sleep(100)
            except FileExistsError:
                pass
        return x[0] ** 2

    box = ss.Problem(objective, (-1, 1), dim=1, trace=False)
    arguments = small | {"problems": [small["problems"], box], "algorithms": small["algorithms"][1]}
    with (
        dask.config.set({"temporary-directory": str(tmp_path)}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=50,
        ) as cluster,
    ):
        job = Background(Plan(**arguments), scheduler=cluster.scheduler_address)
        job.start()
        try:
            while not ((tmp_path / "stalled").is_symlink() and job.progress.done):
                assert not job.wait(0.02), job.error
            assert job.progress.done < job.progress.total
            os.kill(int((tmp_path / "stalled").readlink().name), signal.SIGKILL)
            assert job.wait(200) and job.error is None
        finally:
            job.cancel()
    same_numbers(job.snapshot(), ss.study(**arguments))


def test_a_bad_address_is_refused(small):
    with pytest.raises(ss.SwarmscopeError, match="Cannot reach a Dask scheduler"):
        ss.study(**small, scheduler="nonsense://127.0.0.1")


def test_a_scheduler_with_no_workers_says_so(small):
    import distributed

    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=0, **place) as cluster, warnings.catch_warnings():
        warnings.filterwarnings("error", "The Dask scheduler")
        with pytest.raises(UserWarning, match="has no workers"):
            ss.study(**small, scheduler=cluster.scheduler_address)
