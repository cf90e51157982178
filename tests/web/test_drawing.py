"""The side view's outlines, as Chromium fills them."""

from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import numpy as np
import pytest

from tests.web.test_pose import pose_of
from tractd.dsp.phones import VISEMES
from tractd.models.articulation import tract
from tractd.web.model import phone_pose
from tractd.web.pose import ROOF, WALL
from tractd.web.server import STATIC

pytestmark = pytest.mark.needs("chromium")

SOUNDNESS = Path(__file__).with_name("soundness.js")
ORAL = "velum and throat"
TOUCHING = {
    "P": ["lips", ORAL],
    "M": ["lips"],
    "F": ["lip and teeth", ORAL],
    "TH": ["tongue and teeth", ORAL],
    "T": ["tongue and ridge", ORAL],
    "L": ["tongue and ridge", ORAL],
    "N": ["tongue and ridge"],
    "K": ["tongue and palate", ORAL],
    "NG": ["tongue and palate"],
} | {phone: [ORAL] for phone in ("S", "SH", "R", "IY", "AA", "UW")}


def test_each_phone_touches_where_it_should_and_the_head_stays_whole_at_the_extremes(chromium):
    rng = np.random.default_rng(0)
    cases = [{"name": phone, "pose": phone_pose(phone), "touching": pairs} for phone, pairs in TOUCHING.items()]
    for viseme in VISEMES:
        shape = rng.choice([-1, 1], 7) * tract.PARAM_LIMIT
        cases.append({"name": f"{viseme} {shape}", "pose": pose_of(shape, {viseme: 1}, rng.choice([-1, 2]))})
    given = {"tract": {"wall": WALL.tolist(), "roof": ROOF.tolist()}, "cases": msgspec.to_builtins(cases)}
    with chromium.new_page() as page:
        page.route("**", lambda route: route.fulfill(path=STATIC / urlsplit(route.request.url).path.lstrip("/")))
        page.goto("http://page.test/dom.js")
        assert page.evaluate(SOUNDNESS.read_text(), given) == []
