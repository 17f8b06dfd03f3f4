# Builds for AArch64 on an x86-64 runner, and runs the tests under qemu.
# Set the repository variable MCC_REPOSITORY to the git URL of mcc.
name: aarch64
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    container: rust:1.100-bookworm
    steps:
      - uses: actions/checkout@v4

      - name: Install the cross toolchain
        run: |
          apt-get update
          apt-get install -y --no-install-recommends clang-22 cmake g++-aarch64-linux-gnu qemu-user

      - uses: actions/cache@v4
        with:
          path: /opt/mcc
          key: mcc-0.1.0

      - name: Install mcc
        run: |
          cargo install --locked --root /opt/mcc --git "${{ vars.MCC_REPOSITORY }}" mcc-backend
          echo /opt/mcc/bin >> "$GITHUB_PATH"

      - name: Build and test
        run: |
          cmake -B build --toolchain aarch64.cmake -DCMAKE_BUILD_TYPE=Release
          cmake --build build --parallel
          ctest --test-dir build --output-on-failure
