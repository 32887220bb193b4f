name: Stand-in for actions/download-artifact
description: Copies a folder from ARTIFACTS.
inputs:
  name: {description: Its name.}
  path: {description: Where to put it.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
      run: cp -r "$ARTIFACTS/$NAME/." "$FOLDER"
