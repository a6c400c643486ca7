name: hiwater
description: Compare the time and memory of a pull request with its base, and name the lines that grew.
branding:
  icon: bar-chart-2
  color: blue

inputs:
  command:
    description: The command to measure. It runs in a fresh checkout of each side.
    required: true
  build:
    description: A command that builds a checkout.
    default: ""
  base:
    description: The branch to compare with, from the commit at which this one left it.
    default: ${{ github.base_ref || github.event.repository.default_branch }}
  working-directory:
    description: The folder of the repository in which both commands run.
    default: .
  threshold:
    description: The least change that matters.
    default: 2%
  time:
    description: How long to go on measuring while the answer is unsure.
    default: 1min
  together:
    description: Run both sides at once on one core, and compare their CPU time.
    default: "false"
  strict:
    description: Also fail if anything is merely unsure, or the change adds the benchmark.
    default: "false"
  comment:
    description: Keep the summary in a comment on the pull request.
    default: "false"
  token:
    description: For the comment. It needs to write to pull requests.
    default: ${{ github.token }}

outputs:
  folder:
    description: Where summary.md, answer.json and answer.html are.
    value: ${{ steps.compare.outputs.folder }}

# Inputs reach the scripts as variables. A branch's name may hold anything.
runs:
  using: composite
  steps:
    - name: Install hiwater, unless the runner has it
      shell: bash
      run: |
        if command -v hiwater; then exit 0; fi
        python3 -m venv "$RUNNER_TEMP/hiwater"
        "$RUNNER_TEMP/hiwater/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
        # Only the command goes on the path, so that the job keeps its own Python.
        mkdir "$RUNNER_TEMP/hiwater/path"
        ln -s ../bin/hiwater "$RUNNER_TEMP/hiwater/path"
        echo "$RUNNER_TEMP/hiwater/path" >>"$GITHUB_PATH"

    - name: Compare with the base
      id: compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        HIWATER_COMMAND: ${{ inputs.command }}
        HIWATER_BUILD_COMMAND: ${{ inputs.build }}
        HIWATER_BASE: ${{ inputs.base }}
        HIWATER_THRESHOLD: ${{ inputs.threshold }}
        HIWATER_TIME: ${{ inputs.time }}
        HIWATER_TOGETHER: ${{ inputs.together }}
        HIWATER_STRICT: ${{ inputs.strict }}
      run: |
        fetch=(--quiet --no-tags)
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then fetch+=(--unshallow); fi
        git fetch "${fetch[@]}" origin "refs/heads/$HIWATER_BASE"
        # A shallow submodule has only the commit that this side uses.
        fetch_submodules() (
          cd "$1"
          git -c core.quotePath=false ls-tree -r "$2" | while read -r _ kind commit path; do
            if [ "$kind" != commit ] || [ ! -e "$path/.git" ]; then continue; fi
            git -C "$path" cat-file -e "$commit" 2>/dev/null ||
              git -C "$path" fetch --quiet --no-tags origin "$commit" </dev/null || continue
            fetch_submodules "$path" "$commit"
          done
        )
        if base=$(git merge-base FETCH_HEAD HEAD); then fetch_submodules "$(git rev-parse --show-toplevel)" "$base"; fi

        folder=$(mktemp -d "$RUNNER_TEMP/hiwater-XXXXXX")
        echo "folder=$folder" >>"$GITHUB_OUTPUT"
        options=(--revisions=FETCH_HEAD...HEAD "--threshold=$HIWATER_THRESHOLD" "--time=$HIWATER_TIME"
          "--markdown=$folder/summary.md" "--json=$folder/answer.json" "--output=$folder/answer.html")
        if [ -n "$HIWATER_BUILD_COMMAND" ]; then options+=("--build=$HIWATER_BUILD_COMMAND"); fi
        if [ "$HIWATER_TOGETHER" = true ]; then options+=(--together); fi
        if [ "$HIWATER_STRICT" = true ]; then options+=(--strict); fi
        status=0
        hiwater versus "${options[@]}" -- "$HIWATER_COMMAND" || status=$?

        if [ ! -s "$folder/summary.md" ]; then
          echo "**hiwater compared nothing.** The job's log says what failed." >"$folder/summary.md"
        fi
        cat "$folder/summary.md" >>"$GITHUB_STEP_SUMMARY"
        if [ "$status" = 3 ] && [ "$HIWATER_STRICT" != true ] &&
          grep --quiet '"adds_the_benchmark":true' "$folder/answer.json"; then
          echo "::warning::This change adds the benchmark, so hiwater had nothing to compare it with."
          status=0
        fi
        exit "$status"

    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request }}
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        FOLDER: ${{ steps.compare.outputs.folder }}
        NUMBER: ${{ github.event.pull_request.number }}
        MATRIX_INDEX: ${{ strategy.job-index }}
        COMMAND: ${{ inputs.command }}
      run: |
        if [ ! -s "$FOLDER/summary.md" ]; then exit 0; fi
        # Each use of the action has one comment, which later pushes rewrite.
        MARK="<!-- hiwater $(echo "$GITHUB_WORKFLOW $GITHUB_JOB $MATRIX_INDEX $COMMAND" | cksum) -->"
        export MARK
        { echo "$MARK"; cat "$FOLDER/summary.md"; } >"$FOLDER/comment.md"
        comments="repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments"
        earlier=$(gh api --paginate "$comments" --jq '.[] | select(.body | startswith(env.MARK)) | .id') || earlier=
        target=(--method POST "$comments")
        if [ -n "$earlier" ]; then
          target=(--method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/${earlier%%$'\n'*}")
        fi
        gh api --silent "${target[@]}" --field "body=@$FOLDER/comment.md" ||
          echo "::warning::hiwater could not comment. A fork's token may not; the job's summary has the answer."
