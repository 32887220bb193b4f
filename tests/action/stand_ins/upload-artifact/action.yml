name: Stand-in for actions/upload-artifact
description: Copies a folder to ARTIFACTS, then runs AFTER_UPLOAD, with which a test acts between jobs.
inputs:
  name: {description: Its name. Each can be used once in a run.}
  path: {description: The folder.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
      run: |
        # act leaves `strategy.job-index` empty.
        [[ $NAME != *- ]] || NAME+=$$
        if [ -d "$FOLDER" ]; then
          mkdir "$ARTIFACTS/$NAME"
          cp -r "$FOLDER/." "$ARTIFACTS/$NAME"
        fi
        sh -ec "${AFTER_UPLOAD:-}"
