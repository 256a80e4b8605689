"""The line at the foot of the window."""

from swarmscope_gui.model.session import Session

_PREFIXES = ((1e9, " billion"), (1e6, " million"), (1e3, " thousand"), (1.0, ""))


def status_line(session: Session) -> str:
    snapshot, scene = session.snapshot, session.scene
    if session.error:
        return "Stopped"
    if snapshot is None or scene is None:
        return "Compiling…"
    particles = sum(frame.algorithm.particles or 0 for frame in scene.frames)
    size, word = next((each for each in _PREFIXES if snapshot.rate >= each[0]), _PREFIXES[-1])
    rate = f"{float(f'{snapshot.rate / size:.3g}'):g}{word} particle-steps a second"
    return "  ·  ".join(
        (f"{particles:,} particles", "paused" if session.paused else rate, snapshot.device)
    )
