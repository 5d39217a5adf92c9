import subprocess
import sys
from pathlib import Path

import pytest

from leakline.json_text import decode_json, encode_json
from leakline.loader import Loader

HELPER = str(Path(__file__).parents[1])

LATE_IMPORTS = """
import sys
sys.path.insert(0, sys.argv[1])
from leakline.loader import Loader
loader = Loader(sys.argv[2])
loader.load("leakline.recording.session")
assert not {"json", "re"} & set(sys.modules)
assert "leakline.heap.inspection" not in loader._modules
before = dict(sys.modules)
sys.modules.clear()
sys.meta_path.clear()
for name in "heap.inspection", "devices.jax_arrays", "devices.torch_tensors", "devices.ledger":
    loader.load("leakline." + name)
assert not sys.modules
sys.modules.update(before)
"""


def test_the_late_modules_load_with_no_help_from_the_import_system(tmp_path):
    subprocess.run([sys.executable, "-S", "-c", LATE_IMPORTS, HELPER, tmp_path], check=True)


@pytest.mark.parametrize("damage", [b"", b"N", b"\xff" * 9])
def test_a_damaged_cache_is_made_anew(tmp_path, damage):
    Loader(str(tmp_path))
    [bundle] = tmp_path.iterdir()
    bundle.write_bytes(damage)
    assert Loader(str(tmp_path)).load("leakline.constants").PYTHON == 0
    assert bundle.stat().st_size > 100_000


def test_json_goes_there_and_back():
    value = {"é\n\udc80": [1, -2.5, None, True, {"a": []}]}
    assert decode_json(encode_json(value)) == value
    with pytest.raises(ValueError):
        decode_json('{"a": ')
