// Runs with large frameworks, which take too long for CI. docs/internals/testing.md has the command.
import { defineConfig } from "vitest/config";

export default defineConfig({ test: { testTimeout: 900_000, env: { LEAKLINE_SKIP_NOTHING: "1" } } });
