"""The outputs of Lisp IDyOM 1.7."""

import json
from pathlib import Path

VECTORS = json.loads(Path(__file__).with_name("ppm-vectors.json").read_text())
CASES = {case["name"]: case for case in VECTORS["cases"]}
TOLERANCE = 0.002
