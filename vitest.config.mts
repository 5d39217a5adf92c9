import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The default leaves one core idle, which on a machine with two doubles the time.
    maxWorkers: Math.min(8, Math.max(2, availableParallelism())),
    projects: [
      {
        test: {
          name: "unit",
          include: ["src/**/*.test.{ts,tsx}", "test/*.test.ts", "test/{records,recordings}/**/*.test.ts"],
          testTimeout: 60_000,
        },
      },
      // These run the built command against real interpreters and libraries.
      {
        test: {
          name: "programs",
          include: ["test/programs/**/*.test.ts"],
          testTimeout: 240_000,
          hookTimeout: 600_000,
        },
      },
      // These need Chromium, and the editor suite also VS Code or code-server.
      { test: { name: "panel", include: ["test/panel/**/*.test.ts"], testTimeout: 120_000, hookTimeout: 120_000 } },
      {
        test: {
          name: "editor",
          include: ["test/editor/**/*.test.ts"],
          fileParallelism: false,
          testTimeout: 400_000,
          hookTimeout: 400_000,
        },
      },
    ],
  },
});
