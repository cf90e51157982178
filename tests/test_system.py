import resource
import stat

import pytest

from tractd import system
from tractd.errors import TractdError


def test_a_private_file_is_its_owners_alone_and_replaces_nothing(tmp_path):
    system.write_private(tmp_path / "key", b"secret")
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    for name in ("key", "link"):
        with pytest.raises(TractdError, match="already exists"):
            system.write_private(tmp_path / name, b"other")
    assert (tmp_path / "key").read_bytes() == b"secret"
    assert stat.S_IMODE((tmp_path / "key").stat().st_mode) == 0o600
    assert {path.name for path in tmp_path.iterdir()} == {"key", "link"}


def test_a_write_that_runs_out_of_room_leaves_nothing(tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, usual[1]))
    try:
        with pytest.raises(TractdError, match=r"ada\.tractd.*free space"):
            system.write_private(tmp_path / "ada.tractd", bytes(2 * 10**6))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not any(tmp_path.iterdir())
