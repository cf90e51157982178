"""Working the page as a person does, and sounds for it to hear."""

import numpy as np

from tests.harness import RATE, wait_until
from tractd.models.articulation import tract
from tractd.models.articulation.synthesis import synthesise

LAPTOP = {"width": 1366, "height": 657}
MARKUP = "<img src=x onerror=alert(1)>"
QUIET = np.random.default_rng(0).normal(0, 1e-4, RATE)


def held(ipa, seconds=1.5):
    """A synthetic vowel, and a pause."""
    return np.r_[synthesise(tract.VOWELS[ipa], seconds), QUIET]


def button(page, name):
    return page.get_by_role("button", name=name).and_(page.locator("dialog *, body:not(:has([open])) *"))


def press(page, name):
    """By keyboard, once the button can be pressed."""
    button(page, name).and_(page.locator(":enabled")).press("Enter")


def until(page, condition):
    wait_until(lambda: page.evaluate(condition))  # Playwright's own wait needs eval, which the page forbids
