// The one place where a file's bytes become text: UTF-8, unless a byte-order mark says otherwise, as PowerShell's does.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** For a file that is read in pieces, given the first. The mark is dropped, and invalid bytes become U+FFFD. */
export function decoderFor(start: Uint8Array): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(start) ?? "utf-8");
}

export function decodeText(bytes: Uint8Array): string {
  return decoderFor(bytes).decode(bytes);
}
