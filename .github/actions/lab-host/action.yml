name: Lab host
description: Builds Wedge, and readies the runner for its labs.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
    - name: Raise the inotify limits, which several kind nodes exhaust
      shell: bash
      run: sudo sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288
    - name: Allow user namespaces, in which a test mounts a small disk
      shell: bash
      run: sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
    - shell: bash
      run: make build && bin/wedge doctor
