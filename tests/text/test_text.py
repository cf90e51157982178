import pytest

from tractd.config.settings import load_settings
from tractd.text import read_text
from tractd.text.textgrid import read_tiers

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
CASES = [
    *((label, encoding) for label in ("ɔː", "t͡ʃ", "中", "é", "°") for encoding in UNICODE),
    *((label, "latin-1") for label in ("å", "é", "Größe", "µ", "ð þ")),
    ("œuvre – €", "cp1252"),
]


@pytest.mark.parametrize("count", [1, 200])
@pytest.mark.parametrize(("label", "encoding"), CASES)
def test_a_textgrid_in_any_usual_encoding(tmp_path, label, encoding, count):
    text = f'"ooTextFile"\r\n"TextGrid"\r\n0 9 <exists> 1 "IntervalTier" "v" 0 9 {count}\r\n'
    text += f'0.1\r\n0.2\r\n"{label}"\r\n' * count
    (path := tmp_path / "a.TextGrid").write_bytes(text.encode(encoding))
    assert read_text(path) == text.replace("\r", "")
    assert read_tiers(path) == [("v", [(0.1, 0.2, label)] * count)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("text", "speaker"), [('speaker = "Zoë"\r\n', "Zoë"), ("", "")])
def test_settings_as_notepad_saves_them(tmp_path, monkeypatch, encoding, text, speaker):
    (tmp_path / "config.toml").write_bytes(text.encode(encoding))
    monkeypatch.setenv("TRACTD_CONFIG_FILE", str(tmp_path / "config.toml"))
    assert load_settings().speaker == speaker
