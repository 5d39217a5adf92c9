import json
import shutil
import sys

import pytest

from .demangling import demangle
from .packages import package_of
from .symbols import functions_at

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has native stacks.")


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("parse_row.constprop.0.cold", "parse_row"),
        ("memcpy@@GLIBC_2.14", "memcpy"),
        ("_ZN4geos6Buffer3addEi.isra.0", "geos::Buffer::add(int)"),
        ("_ZN37_$LT$a..Row$u20$as$u20$b..Convert$GT$4into17h0123456789abcdefE.llvm.42", "<a::Row as b::Convert>::into"),
        ("_Znonsense", "_Znonsense"),
    ],
)
def test_demangles(symbol, name):
    assert demangle(symbol) == name


@pytest.mark.skipif(not shutil.which("c++filt"), reason="It needs binutils.")
def test_demangles_rusts_newer_scheme():
    assert demangle("_RNvNtCs1234_6ledger4book4open") == "ledger::book::open"


def test_finds_a_conda_package_by_its_own_files(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    for name, fields in ("a", {"files": [], "note": "lib/libgeos.so"}), ("geos", {"files": ["lib/libgeos.so"]}):
        (tmp_path / f"conda-meta/{name}.json").write_text(json.dumps({"name": name, "version": "3.9", **fields}))
    assert package_of(str(tmp_path / "bin/../lib/libgeos.so")) == ("geos", "3.9")
    assert package_of(str(tmp_path / "lib/libother.so")) is None


@pytest.mark.parametrize("content", [b"", b"text", b"\x7fELF\x02\x01", b"\x7fELF\x02\x01" + b"\xff" * 200])
def test_takes_no_names_from_a_damaged_file(tmp_path, content):
    (tmp_path / "a.so").write_bytes(content)
    assert functions_at(str(tmp_path / "a.so"), 2166136261, [1]) is None
    assert functions_at(str(tmp_path), 0, [1]) is None
