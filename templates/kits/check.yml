# Checks each push on the kit's cases. The result is in the run's summary, under the repository's Actions tab.
name: Check

on: push

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install what is missing
        run: bash .grader/setup.sh

      - name: Check
        # What the check prints stays out of the log, where GitHub would read some lines as commands.
        run: |
          status=0
          .grader/bin/grader check -- "$(<.grader/assignment.txt)" . >"$RUNNER_TEMP/check.txt" 2>&1 || status=$?
          case $status in
            0) heading="Every case passed" ;;
            1) heading="Not every case passed" ;;
            *) heading="The check could not be finished" ;;
          esac
          echo "$heading. The run's summary has the details."
          {
            printf '## %s\n\n' "$heading"
            # An indented line is shown as it is, never as Markdown or HTML. A summary may hold 1 MiB.
            tail -c 200000 "$RUNNER_TEMP/check.txt" | tr -d '\r' | sed 's/^/    /'
          } >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
