# Python imports this before the program's first line, because the launcher puts its folder on PYTHONPATH.
# Starting here, not from a launcher script, leaves __main__, sys.path[0] and tracebacks as they are.
# Any child interpreter may inherit PYTHONPATH, so this file must parse on Python 2 as well.
import os
import sys

boot_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != boot_folder]
sys.path_importer_cache.pop(boot_folder, None)
config_text = os.environ.get("LEAKLINE_CONFIG")


def is_main_interpreter():
    # type: () -> bool
    """Elsewhere `signal` refuses before it looks at its arguments. No other test serves every version."""
    was_imported = "_signal" in sys.modules
    import _signal

    if not was_imported:
        del sys.modules["_signal"]
    try:
        _signal.signal(_signal.SIGINT, "no handler")
    except TypeError:
        return True
    except ValueError:
        pass
    return False


if config_text and sys.hexversion >= 0x03080000 and sys.implementation.name == "cpython" and is_main_interpreter():
    program_modules = dict(sys.modules)
    program_path = sys.path[:]
    # The user's PYTHONPATH may shadow standard modules, which site has listed from the first zip file on.
    standard_zip = "%d%d.zip" % sys.version_info[:2]
    first_standard = next((at for at, entry in enumerate(sys.path) if entry.endswith(standard_zip)), 0)
    sys.path[:] = [os.path.dirname(boot_folder)] + sys.path[first_standard:]
    # The standard modules that we import keep the built-ins as they are now, out of reach of the program's mocks.
    built_ins = vars(sys.modules["builtins"])
    own_built_ins = dict(built_ins)

    def exec_with_own_built_ins(code, namespace, *rest):
        # type: (str, dict[str, object], *dict[str, object]) -> None
        namespace.setdefault("__builtins__", own_built_ins)
        own_built_ins["exec"](code, namespace, *rest)

    try:
        from leakline.json_text import decode_json
        from leakline.loader import Loader

        # importlib runs modules by `exec`.
        built_ins["exec"] = exec_with_own_built_ins
        Loader(decode_json(config_text).get("cacheFolder")).load("leakline.start").start_from_site(config_text)
    except Exception as error:
        sys.stderr.write("Leakline could not start, so the program runs unrecorded: " + repr(error) + "\n")
    finally:
        built_ins["exec"] = own_built_ins["exec"]
        sys.path[:] = program_path
        # A module left here would win over the user's own json.py. atexit must stay: before 3.10,
        # importing it afresh drops the handlers that are registered.
        for name in set(sys.modules) - set(program_modules) - {"atexit"}:
            del sys.modules[name]

# Hand over to the environment's own sitecustomize. If there is none, site ignores the ImportError.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
