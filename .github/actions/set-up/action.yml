name: Set up
description: Installs Node and Rust, and makes the runner ready for the tests

inputs:
  node:
    description: The Node major
    required: true

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: ${{ inputs.node }}
        cache: npm

    - name: Install Rust
      shell: bash
      run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

    - name: Install bubblewrap
      if: runner.os == 'Linux'
      shell: bash
      # Ubuntu's AppArmor policy otherwise denies it the use of user namespaces.
      run: |
        .ci/install-bubblewrap
        sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
        echo WORKCELL_REQUIRE_CONTAINER=1 >>"$GITHUB_ENV"

    - name: Silence the warnings that macOS always causes
      if: runner.os == 'macOS'
      shell: bash
      # Many tests require an empty stderr.
      run: echo "NODE_OPTIONS=--disable-warning=WORKCELL_NO_LANDLOCK --disable-warning=WORKCELL_NO_SECCOMP" >>"$GITHUB_ENV"
