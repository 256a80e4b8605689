"""The Help menu."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from swarmscope_gui.feature import Feature

if TYPE_CHECKING:
    from swarmscope_gui.window import Window

GUIDE = """
<h3>Formulas</h3>
<table cellspacing="4">
<tr><td><code>(x^2 - 1)^2 + 0.3x</code></td><td>variables are x, y, z or x1, x2, …</td></tr>
<tr><td><code>x^2 + a*sin(3y)</code></td><td>any other name becomes a slider</td></tr>
<tr><td><code>sum(x^2 - 10cos(2pi x))</code>&nbsp;&nbsp;</td><td>x is a vector of length d</td></tr>
<tr><td><code>np.abs(x)**2</code></td><td>Python, MATLAB and Unicode can be pasted</td></tr>
</table>
<h3>Discrete problems</h3>
<p>The list at the top left also offers a typed fitness over bits, integers or permutations, the
built-in problems, and files, which can be dropped on the window. Each lane has a list of views
beside its name. A round is one generation of a population and many steps of a local search, so
compare lanes by evaluations, or give them all one <b>budget</b>.</p>
<h3>Your own model</h3>
<p>The same list has a trajectory, a curve fit and a network; drop a CSV file on the window for
either of the last two. <b>Solve</b> finds the best point of any problem over reals, with no
tuning, and lists the other basins. Click one to see it.</p>
<h3>Settings</h3>
<p>A setting that is left empty is chosen from the function, and shows the value in use after
“auto”. Sliders act while the race runs. With <b>link</b> ticked, a change goes to every lane.</p>
<h3>Plots</h3>
<p>Drag to pan, scroll to zoom, and double-click to fit. The star is the best point so far, and thin
lines are the trails of a few particles. The dark line is the density that an exact sampler
would reach. KL and TV say how far the particles are from it; below the dashed noise floor
they cannot be told from exact samples.</p>
<h3>Studies and files</h3>
<p><b>Study</b> compares and tunes algorithms over many seeds and sizes, and exports the figures and
tables of a report. <b>File &gt; Save</b> keeps the race, the solve or the study that is on show as
a file, which <code>swarmscope run</code> repeats.</p>
<h3>Theory</h3>
<p><b>Theory</b> sets the exact diffusion, the bounds and the particles needed beside the race, for
the temperature of the lane that it follows. Each line and number says whether it is exact, a bound,
an estimate or measured; point at a number to see what it rests on. The <b>View</b> menu lays the
gradient field and the starting points over the lanes.</p>
"""


class Help(Feature):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        window.commands.add("help", "&Guide", "F1", self._show_guide)

    def _show_guide(self) -> None:
        guide = QMessageBox(QMessageBox.Icon.NoIcon, "SwarmScope", GUIDE, parent=self.window)
        guide.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        guide.setTextFormat(Qt.TextFormat.RichText)
        guide.open()
