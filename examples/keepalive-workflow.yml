# Runs Heeler's keepalive from GitHub Actions. Copy it to .github/workflows/heeler.yml.
#
# It needs one secret and one variable:
#   HEELER_GITHUB_TOKEN  the token of a person with write access. Agents ignore the workflow's own.
#   HEELER_PACKAGE       where pip finds Heeler, pinned: git+https://github.com/OWNER/heeler@COMMIT
name: Heeler

on:
  schedule:
    - cron: "7,22,37,52 * * * *"
  workflow_dispatch:

permissions: {}

# Two passes at once would each have their own copy of the home.
concurrency:
  group: heeler
  cancel-in-progress: false

jobs:
  keepalive:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      HEELER_HOME: ${{ github.workspace }}/heeler-home
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install Heeler
        env:
          HEELER_PACKAGE: ${{ vars.HEELER_PACKAGE }}
        run: pip install "${HEELER_PACKAGE:?Set the repository variable HEELER_PACKAGE}"

      # A cache cannot be changed, so each pass saves a new one and restores the latest.
      - uses: actions/cache/restore@v5
        with:
          path: heeler-home
          key: heeler-home-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: heeler-home-

      - name: Look once
        env:
          GITHUB_TOKEN: ${{ secrets.HEELER_GITHUB_TOKEN }}
        run: heeler watch "$GITHUB_REPOSITORY" --once

      # Also after a failure, which may have come after a round was spent.
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: heeler-home
          key: heeler-home-${{ github.run_id }}-${{ github.run_attempt }}
