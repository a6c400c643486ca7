# Compares a merge request with its base. Extend this job, in an image that has hiwater and git, and
# set HIWATER_COMMAND. docs/ci.md has the other variables.
.hiwater:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - |
      rm -f hiwater.md hiwater.json hiwater.html
      target=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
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
      if base=$(git merge-base "$target" HEAD); then fetch_submodules "$(git rev-parse --show-toplevel)" "$base"; fi
      set -- "--revisions=$target...HEAD" \
        "--threshold=${HIWATER_THRESHOLD:-2%}" "--time=${HIWATER_TIME:-1min}" \
        --markdown=hiwater.md --json=hiwater.json --output=hiwater.html
      if [ -n "${HIWATER_BUILD_COMMAND:-}" ]; then set -- "$@" "--build=$HIWATER_BUILD_COMMAND"; fi
      if [ "${HIWATER_TOGETHER:-}" = true ]; then set -- "$@" --together; fi
      if [ "${HIWATER_STRICT:-}" = true ]; then set -- "$@" --strict; fi
      status=0
      env -u HIWATER_TOKEN hiwater versus "$@" -- "${HIWATER_COMMAND:?set it to the command to measure}" ||
        status=$?
      # Of all that is undecided, only a change that adds the benchmark is let pass.
      if [ "$status" = 3 ]; then
        [ "${HIWATER_STRICT:-}" != true ] && grep -q '"adds_the_benchmark":true' hiwater.json || status=1
      fi
      exit "$status"
  after_script:
    - |
      if [ -n "${HIWATER_TOKEN:-}" ] && [ -s hiwater.md ]; then
        # From the standard input, so that the list of processes does not show it.
        echo "PRIVATE-TOKEN: $HIWATER_TOKEN" |
          curl --fail --silent --show-error --output /dev/null --header @- --data-urlencode body@hiwater.md \
            "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
  allow_failure:
    exit_codes: 3
  artifacts:
    when: always
    expose_as: hiwater
    paths: [hiwater.html, hiwater.md, hiwater.json]
