# Judges a change against its base, runs the suites, and publishes the report. See docs/ci.md.
name: Benchmarks

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

# One at a time: each run adds to the results of the one before.
concurrency:
  group: benchmarks-${{ github.ref }}
  queue: max # by default, a newer push takes a waiting run's place

permissions: {}

jobs:
  judge:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
      WORKSPACE: /tmp/layoutbench
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: requirements.lock

      - name: Install
        run: make .venv/installed

      - name: Time the change and its base in turn
        run: |
          # A first push, a forced one and a run by hand have no base in this history.
          git cat-file -e "$BASE^{commit}" 2>/dev/null || BASE=$(git rev-list -1 --skip 1 HEAD)
          if [ -z "$BASE" ]; then
            echo "The first commit has no base to be compared with." >>"$GITHUB_STEP_SUMMARY"
          else
            .venv/bin/layoutbench compare "$BASE" HEAD --run --markdown \
              --workspace "$WORKSPACE" >>"$GITHUB_STEP_SUMMARY"
          fi

      - name: Upload the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: comparison
          path: ${{ env.WORKSPACE }}/reports
          if-no-files-found: ignore

  measure:
    if: ${{ github.event_name != 'pull_request' }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # for the branch that keeps the results
    outputs:
      report: ${{ steps.report.outcome }}
    env:
      RESULTS_BRANCH: benchmark-results
      WORKSPACE: /tmp/layoutbench
    steps:
      - uses: actions/checkout@v6

      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: requirements.lock

      - name: Install
        run: make .venv/installed

      - name: Restore earlier results
        run: |
          if git ls-remote --exit-code --heads origin "$RESULTS_BRANCH"; then
            git fetch --depth 1 origin "$RESULTS_BRANCH"
            git worktree add --detach "$WORKSPACE/results" FETCH_HEAD
          else
            empty=$(git -c user.name=layoutbench -c user.email=layoutbench@invalid \
              commit-tree -m "Start keeping results" "$(git mktree </dev/null)")
            git worktree add --detach "$WORKSPACE/results" "$empty"
          fi
          cp -r "$WORKSPACE/results" "$WORKSPACE/earlier"

      - name: Run the suites
        id: run
        run: .venv/bin/layoutbench run --workspace "$WORKSPACE"

      - name: Keep the results
        if: ${{ !cancelled() && steps.run.outcome != 'skipped' }}
        run: |
          cd "$WORKSPACE/results"
          git add --all
          git -c user.name=layoutbench -c user.email=layoutbench@invalid \
            commit --allow-empty --message "Add results for $GITHUB_SHA"
          git push origin "HEAD:refs/heads/$RESULTS_BRANCH"

      - name: Upload the report
        id: report
        if: ${{ !cancelled() && steps.run.outcome != 'skipped' }}
        uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ env.WORKSPACE }}/reports

      - name: Compare with the previous run # for sizes, which both sides of `judge` share
        if: ${{ !cancelled() && steps.run.outcome != 'skipped' }}
        run: |
          status=0
          .venv/bin/layoutbench compare "$WORKSPACE/earlier" "$GITHUB_SHA" --markdown \
            --workspace "$WORKSPACE" >>"$GITHUB_STEP_SUMMARY" 2>&1 || status=$?
          # 2 means that there is nothing to compare with, as on the first run.
          test "$status" = 0 || test "$status" = 2

  publish:
    needs: measure
    if: ${{ !cancelled() && needs.measure.outputs.report == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
