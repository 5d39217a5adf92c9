from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .source_files import SourceFiles


def drop_own_frames(error: BaseException, files: SourceFiles) -> None:
    """For what a signal's handler raises inside the helper, such as Ctrl-C, which would read as a crash of ours."""
    while error.__traceback__ and files.is_own(error.__traceback__.tb_frame.f_code.co_filename):
        error.__traceback__ = error.__traceback__.tb_next
