"""Each algorithm's form, as made from its declared settings."""

from PySide6.QtWidgets import QLabel

import swarmscope as ss


def test_a_setting_with_choices_is_a_list_that_reaches_the_race(open_window):
    lanes = [ss.SimulatedAnnealing(particles=10), ss.SimulatedAnnealing(particles=20)]
    user = open_window(ss.Problem("x^2"), lanes)
    cards = user.sidebar.lanes.cards
    user.click(user.sidebar.lanes.linked)
    choice = cards[1].dials["schedule"].choice
    offered = tuple(choice.itemText(k) for k in range(choice.count()))
    assert offered == ss.SimulatedAnnealing.settings()["schedule"].choices
    user.choose(choice, "linear")
    user.sees(lambda frames: [frame.algorithm.schedule for frame in frames] == ["linear"] * 2)
    assert cards[0].dials["schedule"].choice.currentText() == "linear"


def test_every_algorithm_can_be_added_and_its_form_fits_the_sidebar(open_window, monkeypatch):
    user = open_window(ss.Problem("x^2"), [ss.ULA(particles=10)])
    # The forms need no race, and compiling each would take long.
    monkeypatch.setattr(user.session, "poll", lambda: None)
    lanes, room = user.sidebar.lanes, user.sidebar.viewport()
    for kind in ss.ALGORITHMS.values():
        user.pick(lanes.menu, kind.title)
        card = lanes.cards[1]
        assert list(card.dials) == list(kind.settings())
        assert card.mapTo(room, card.rect().topRight()).x() < room.width()
        for name in (dial.findChild(QLabel) for dial in card.dials.values()):
            words = name.text().split() if name.wordWrap() else [name.text()]
            assert max(map(name.fontMetrics().horizontalAdvance, words)) <= name.width()
        user.click(card.remove)
