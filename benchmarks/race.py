"""Time SwarmScope beside its peers, and print the outcome as Markdown."""

import statistics
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import peers
from jobs import LEAPFROG_STEPS, START_STD, TEMPERATURE, Job, Timing, fastest
from tables import figure, print_head, print_row

import swarmscope as ss
from swarmscope.problems import CATALOGUE


@dataclass(frozen=True)
class Entrant:
    """A device of SwarmScope's, and the share of a job's steps that it runs."""

    title: str
    device: ss.Device
    share: float = 1.0


def time_swarmscope(job: Job, device: ss.Device, repeats: int) -> Timing:
    """Time the whole `ss.run` call, after a short one that compiles."""
    listed = CATALOGUE[job.function](job.dim)
    # The walls cost as much wherever they are. The peer has none, so they stand out of reach.
    problem = ss.Problem(listed.objective, 4 * listed.bounds)
    settings: dict[str, Any] = {"step_size": job.step_size, "temperature": TEMPERATURE}
    settings |= {"leapfrog_steps": LEAPFROG_STEPS} if job.algorithm == "hmc" else {}
    algorithm = ss.ALGORITHMS[job.algorithm](particles=job.particles, **settings)

    def run(steps: int) -> ss.Result:
        return ss.run(
            problem,
            algorithm,
            steps=steps,
            start=ss.Normal(0, START_STD),
            seed=0,
            backend=device,
            precision=job.precision,
            progress=False,
        )

    run(2)
    seconds, result = fastest(lambda: run(job.steps), repeats)
    # Both sides must be given the same function, or the race means nothing.
    theirs = [peers.FUNCTIONS[job.function](x) for x in result.positions[:4]]
    np.testing.assert_allclose(result.values[:4], theirs, rtol=1e-3, atol=1e-3)
    return Timing(job, seconds, np.asarray(result.values, dtype=np.float64))


def race(
    jobs: list[Job], entrants: list[Entrant], repeats: int, *, gpu: bool, tune: bool | None
) -> tuple[list[float], bool]:
    """Print the table. Gives the first entrant's ratios to the plain peer, and if all agreed.

    With `tune` None, the plain peer runs alone.
    """
    print(f"Peer: {peers.describe(gpu)}.")
    for entrant in entrants:
        print(f"{entrant.title}: {entrant.device.name}.")
    print("Rates are millions of particle-steps a second.\n")
    forms = ["plain"] if tune is None else ["plain", "tuned"]
    heads = ["d", *forms]
    for entrant in entrants:
        heads += [entrant.title, *(f"× {form}" for form in forms)]
    print_head(["algorithm", "function"], [*heads, "means agree"])

    ratios, agreed = [], []
    for job in jobs:
        plain = peers.time_plain(job, repeats, gpu=gpu)
        theirs = [plain]
        if tune is not None:
            tuned = peers.time_tuned(job, repeats, gpu=gpu, tune=tune)
            theirs.append(max(plain, tuned, key=lambda timing: timing.rate))
        timings, agree = [], True
        for entrant in entrants:
            its_job = replace(job, steps=max(round(job.steps * entrant.share), 1))
            timings.append(time_swarmscope(its_job, entrant.device, repeats))
            # A shorter run ends elsewhere, so it is compared with one as short on the first device.
            reference = plain if its_job == job else time_swarmscope(its_job, entrants[0].device, 1)
            agree &= timings[-1].agrees_with(reference)
        ratios.append([[ours.rate / peer.rate for peer in theirs] for ours in timings])
        agreed.append(agree and theirs[-1].agrees_with(plain))
        figures = [peer.rate / 1e6 for peer in theirs]
        for timing, pair in zip(timings, ratios[-1], strict=True):
            figures += [timing.rate / 1e6, *pair]
        names = [ss.ALGORITHMS[job.algorithm].title, job.function, job.dim]
        print_row([*names, *map(figure, figures), "yes" if agreed[-1] else "NO"])

    print()
    for entrant, columns in zip(entrants, np.transpose(ratios, (1, 2, 0)), strict=True):
        for peer, column in zip(forms, columns, strict=True):
            mean, least = figure(statistics.geometric_mean(column)), figure(min(column))
            print(f"{entrant.title} to the {peer} peer: geometric mean {mean}×, minimum {least}×.")
    if not all(agreed):
        print("The mean values disagree in some rows, so those timings compare unlike work.")
    return [row[0][0] for row in ratios], all(agreed)
