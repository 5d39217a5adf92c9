const REASONS: Record<string, string> = {
  ENOENT: "it does not exist",
  ENOTDIR: "a part of its path is not a folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file has reached the size limit, as on a full disk",
  EMFILE: "the process has too many files open",
  EIO: "the disk reports an error",
  ELOOP: "its symbolic links form a loop",
  ENAMETOOLONG: "its name is too long",
};

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

export function reasonForCode(code: string | undefined): string | undefined {
  return REASONS[code ?? ""];
}

/** Why a file operation failed, as a clause: "the disk is full". */
export function reasonFor(error: unknown): string {
  return reasonForCode(errorCode(error)) ?? (error instanceof Error ? error.message : String(error));
}
