import resource
import stat
import sys

import psutil
import pytest
from llvmlite import binding as llvm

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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked")
def test_llvms_idle_pages_are_released_and_it_still_works():
    def resident_bytes():
        return sum(each.rss for each in psutil.Process().memory_maps() if each.path.endswith("libllvmlite.so"))

    before = str(llvm.parse_assembly("@answer = constant i32 42")), resident_bytes()
    system.release_idle_code()
    assert resident_bytes() < before[1] / 2
    assert str(llvm.parse_assembly("@answer = constant i32 42")) == before[0]
