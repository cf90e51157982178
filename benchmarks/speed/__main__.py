import argparse
import shutil
from pathlib import Path

from benchmarks import speed
from benchmarks.speed import files, frames, live, training
from benchmarks.speed.bench import PRESENT, Corpus, Program

PARTS = {
    "live": live.pipe,
    "live-uses": live.uses,
    "microphone": live.microphone,
    "frame": frames.one_at_a_time,
    "files": files.against_peers,
    "start": files.start,
    "em": training.em,
    "file-growth": files.growth,
    "live-growth": live.growth,
    "training": training.bundled,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=speed.__doc__)
parser.add_argument("data", type=Path, help="a folder with speakers/ and background/, each of SPEAKER/RECORDING files")
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--embedder", type=Path, help="a CAM++ file, to measure with it as well as without")
parser.add_argument("--release", metavar="COMMAND", help="another installation's tractd, to measure beside this one")
arguments = parser.parse_args()
programs = [PRESENT]
if arguments.embedder:
    programs.append(Program("with the embedder", embedder=arguments.embedder.resolve()))
if arguments.release:
    command = shutil.which(arguments.release) or parser.error(f"there is no command {arguments.release}")
    programs.append(Program("the release", [str(Path(command).absolute())]))
corpus = Corpus(arguments.data.resolve(), programs)
for part in arguments.only:
    print(f"\n{part}")
    PARTS[part](corpus)
