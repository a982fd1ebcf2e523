# shellcheck shell=bash
# Set-up shared by the scripts and CI. Sourcing it stops the script at the first error and moves to the project's root.

set -euo pipefail
shopt -s inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$root"
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# Downloaded tools live with the build, so `cargo clean` removes them too.
tools=${GLOWNET_TOOLS:-$target/tools}
# Other people's models, which are not part of the project.
zoo=${GLOWNET_ZOO:-../shared/zoo}
# Trained models that give results, and photos and a video of people.
tasks=${GLOWNET_TASKS:-../shared/tasks}
oldest_rust=1.93.1
# The Python scripts import each other as modules of `scripts`.
export PYTHONPATH=$root
# Otherwise PyO3 is compiled again whenever PATH changes, and refuses a machine whose Python is older than 3.11.
export PYO3_NO_PYTHON=1

say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

# need_packages NAME...: installs those of the Debian packages that are missing, and says so first.
need_packages() {
    if ! has apt-get; then
        say "This is not Debian or Ubuntu; going on as if your system's versions of these were installed: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        has sudo || fail "packages are missing. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing missing system packages with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying with the package lists at hand"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "${missing[@]}" >&2
}

# What building and running glownet takes: a linker, EGL, and Mesa for machines with no other driver.
need_basics() {
    has cargo || fail "cargo is not on PATH. Install Rust ${oldest_rust%.*} or newer: https://rustup.rs"
    need_packages gcc libc6-dev libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri
}

# Without a GPU, the tests spend most of their time on Mesa optimising thousands of shaders that run once.
# The comparisons with onnxruntime and the release's steps leave its optimiser on.
hurry_shader_compiler() {
    export GALLIVM_PERF=${GALLIVM_PERF-nopt}
}

# It comes from conda-forge where micromamba is installed, and is otherwise built from source.
need_nextest() {
    export PATH=$PATH:$tools/nextest/bin
    ! has cargo-nextest || return 0
    say "Installing cargo-nextest in $tools/nextest"
    if has micromamba; then
        micromamba create -q -y -p "$tools/nextest" -c conda-forge cargo-nextest >&2
    else
        cargo install --locked --debug --root "$tools/nextest" cargo-nextest >&2
    fi
}

prepare_for_tests() {
    need_basics
    need_packages glslang-tools
    need_nextest
    hurry_shader_compiler
}

# Cargo compiles the library again for each set of features, and those depend on the packages and targets that a
# command names. These two commands lead to the same set.
# shellcheck disable=SC2034
nextest=(cargo nextest run --locked --workspace)
need_debug_build() {
    need_basics
    cargo build --locked --workspace --lib --bins --examples
}

need_release_build() {
    need_basics
    cargo build --locked --release
}

# need_venv FOLDER REQUIREMENTS: makes a Python environment there with those packages, unless it is up to date.
need_venv() {
    local venv=$1 requirements=$2
    ! cmp -s "$requirements" "$venv/requirements.txt" || return 0
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
    say "Installing the Python packages of $requirements in $venv"
    # Packages left from an earlier list would hide one that is missing from this list.
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
    cp "$requirements" "$venv/requirements.txt"
}

# Puts a Python with the packages of scripts/ci/requirements.txt first on PATH.
need_python() {
    need_venv "$tools/python" scripts/ci/requirements.txt
    export PATH=$tools/python/bin:$PATH
}

# Fetches MediaPipe's .tflite models into the folder $mediapipe, and makes face.task, hand.task and pose.task of them.
# CI runs those of $few_of_mediapipe, which between them have float16 and sparse weights and a custom operator.
need_mediapipe() {
    need_python
    mediapipe=$tools/mediapipe
    python -m scripts.oracle.litert "$mediapipe"
    python -m scripts.oracle.bundles "$mediapipe"
    # shellcheck disable=SC2034
    few_of_mediapipe=("$mediapipe"/{face_detection_short_range,face_detection_full_range_sparse,selfie_segmentation}.tflite)
}

# Names in $MEDIAPIPE_PYTHON a Python that has MediaPipe's own package.
need_mediapipe_python() {
    # That package imports OpenCV, which needs these.
    need_packages libgl1 libglib2.0-0
    need_venv "$tools/mediapipe-python" scripts/ci/requirements-mediapipe.txt
    export MEDIAPIPE_PYTHON=$tools/mediapipe-python/bin/python
}

# test_predictions GLOWNET [OPTION...]: tests/tasks, which holds `glownet predict` against MediaPipe. The options are pytest's.
test_predictions() {
    has_folder "$tasks" GLOWNET_TASKS || return 0
    need_packages ffmpeg
    need_mediapipe
    need_mediapipe_python
    GLOWNET=$1 GLOWNET_TASKS=$(realpath "$tasks") GLOWNET_MEDIAPIPE=$mediapipe \
        pytest --quiet --numprocesses "$(nproc)" -p no:cacheprovider tests/tasks "${@:2}"
}

# test_python GLOWNET ARGUMENT...: pytest on the Python package that is first in the path. moderngl needs these libraries.
test_python() {
    need_packages libgl1 libegl-dev libgl-dev
    need_mediapipe
    GLOWNET=$1 GLOWNET_MEDIAPIPE=$mediapipe pytest --quiet --numprocesses "$(nproc)" -p no:cacheprovider "${@:2}"
}

# with_torch SCRIPT [ARGUMENT...]: runs it in a Python of its own, which has PyTorch and its libraries of models.
with_torch() {
    need_venv "$tools/torch" scripts/ci/requirements-torch.txt
    "$tools/torch/bin/python" "$@"
}

# has_folder FOLDER VARIABLE: whether a folder of other people's files is there. VARIABLE is the one that moves it.
# If it is missing the script fails, unless GLOWNET_SKIP_MISSING=1 allows that.
has_folder() {
    [[ ! -d $1 ]] || return 0
    [[ ${GLOWNET_SKIP_MISSING:-} == 1 ]] ||
        fail "there is no folder $1. Name another in $2, or set GLOWNET_SKIP_MISSING=1 to leave out what needs it."
    say "There is no folder $1, so what needs it is left out"
    return 1
}

# need_oldest_rust [TARGET...]: puts the oldest supported Rust first on PATH, with those targets, wasm and Android.
# Call it in a subshell.
# It comes from conda-forge where micromamba is installed and rustup does not have it yet, and otherwise from rustup.
need_oldest_rust() {
    local targets=(wasm32-unknown-unknown aarch64-linux-android "$@") prefix=$tools/rust-$oldest_rust extra
    if [[ -x $prefix/bin/cargo ]]; then
        for extra; do
            [[ ! -d $prefix/lib/rustlib/$extra ]] || continue
            say "Adding the target $extra from conda-forge to $prefix"
            micromamba install -q -y -p "$prefix" -c conda-forge "rust-std-$extra=$oldest_rust" >&2
        done
    elif has micromamba && [[ $(rustup toolchain list 2>/dev/null) != *"$oldest_rust"* ]]; then
        say "Installing Rust $oldest_rust from conda-forge in $prefix"
        local libraries=("${targets[@]/#/rust-std-}")
        micromamba create -q -y -p "$prefix" -c conda-forge "rust=$oldest_rust" "${libraries[@]/%/=$oldest_rust}" >&2
    elif has rustup; then
        say "Installing Rust $oldest_rust with rustup, unless it is there"
        rustup toolchain install "$oldest_rust" --no-self-update --profile minimal "${targets[@]/#/--target=}" >&2
        prefix=$(rustup run "$oldest_rust" rustc --print sysroot)
    else
        fail "getting Rust $oldest_rust takes rustup or micromamba, and neither is on PATH"
    fi
    export PATH=$prefix/bin:$PATH
}

# Puts a Rust that builds for arm64 Linux first on PATH, and installs qemu to run what it builds. Call it in a subshell.
need_arm64_rust() {
    need_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    need_oldest_rust aarch64-unknown-linux-gnu
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
}

# check_on_phones MODEL SHAPE OPTION...: `benches/phones.py stats --check` in f32 and fast. It fails if either does.
check_on_phones() {
    local model=$1 shape=$2 precision status=0
    for precision in f32 fast; do
        say "$(basename "$model" .onnx) in $precision"
        python3 benches/phones.py stats "$model" --shape "$shape" --precision "$precision" --check "${@:3}" || status=1
    done
    return "$status"
}

# check_phones OPTION...: check_on_phones for a bundled style, and for two models of the zoo.
check_phones() {
    [[ $(uname -m) == x86_64 ]] || fail "this step takes an x86-64 machine, since it runs its own build on x86-64 drivers"
    has python3 || need_packages python3
    # Each model's shape and least density, which is about a tenth under its lowest in docs/phones.md.
    local -A cases=([examples/styles/starry.onnx]='1x3x360x640 0.40')
    if has_folder "$zoo" GLOWNET_ZOO; then
        cases[$zoo/mobilenetv2.onnx]='1x3x224x224 0.43'
        cases[$zoo/selfie_segmentation.onnx]='1x3x256x256 0.23'
    fi
    local model shape density failed=''
    for model in "${!cases[@]}"; do
        read -r shape density <<<"${cases[$model]}"
        check_on_phones "$model" "$shape" --min-density "$density" "$@" ||
            failed+="${failed:+, }$(basename "$model" .onnx)"
    done
    [[ -z $failed ]] || fail "these do not pass on phones' compilers: $failed"
}

# oracle GLOWNET [OPTION...]: scripts/oracle/compare_models.py on the bundled styles and the zoo.
oracle() {
    need_python
    if has_folder "$zoo" GLOWNET_ZOO; then
        set -- "$@" --zoo "$zoo"
    fi
    python -m scripts.oracle.compare_models "$@"
}

# The command's tests that need ffmpeg.
test_videos() {
    need_nextest
    "${nextest[@]}" --run-ignored only --filterset 'binary(cli)'
}

# Photos and videos through the debug build, with the ffmpeg that is first on PATH.
test_media() {
    hurry_shader_compiler
    GLOWNET=$target/debug/glownet pytest --quiet --numprocesses "$(nproc)" -p no:cacheprovider tests/media
}

# Puts a Rust that builds for wasm first on PATH: the one that is there if it can, or can be made to.
need_wasm_rust() {
    local wasm=wasm32-unknown-unknown
    need_packages gcc libc6-dev
    if has cargo && [[ -d $(rustc --print target-libdir --target "$wasm") ]]; then
        return
    elif [[ ! -x $tools/rust-$oldest_rust/bin/cargo ]] && has rustup; then
        say "Adding the target $wasm with rustup"
        rustup target add "$wasm" >&2 && return
        say "rustup could not add it"
    fi
    need_oldest_rust
}

# Installs the npm packages of web/, or of the folder given, unless they are up to date.
need_npm_packages() {
    local folder=${1:-web}
    has npm || fail "npm is not on PATH. Install Node.js 20.19 or newer: https://nodejs.org"
    [[ $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] || npm ci --prefix "$folder" >&2
}

# Chromium, and Mesa for its llvmpipe runs. $CHROMIUM names another build of it, such as Chrome.
need_chromium() {
    need_packages libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri
    [[ ${CHROMIUM:-} ]] || has chromium || need_packages chromium
    CHROMIUM=$(command -v "${CHROMIUM:-chromium}") || fail "Chromium was not found. Set CHROMIUM to its path, or Chrome's."
    export CHROMIUM
}

# Chromium, Firefox and WebKitGTK's MiniBrowser. $FIREFOX and $MINIBROWSER name other builds of the last two.
need_browser() {
    local packages=(xvfb libgl1 libglx-mesa0) path
    [[ ${CHROMIUM:-} ]] || has chromium || packages+=(chromium)
    [[ ${FIREFOX:-} ]] || has firefox-esr || packages+=(firefox-esr)
    [[ ${MINIBROWSER:-} ]] || packages+=(webkit2gtk-driver)
    need_packages "${packages[@]}"
    need_chromium
    FIREFOX=$(command -v "${FIREFOX:-firefox-esr}") || fail "Firefox was not found. Set FIREFOX to its path."
    for path in /usr/lib{/*,exec,}/webkit2gtk-4.1/MiniBrowser; do
        [[ ! -x $path ]] || : "${MINIBROWSER:=$path}"
    done
    [[ ${MINIBROWSER:-} ]] || fail "WebKitGTK's MiniBrowser was not found. Set MINIBROWSER to its path."
    export FIREFOX MINIBROWSER
}

# in_context es3.0|gl3.3|gl4.1 COMMAND...: runs it on a Mesa context that has nothing newer than that version.
# es3.0-16f renders to no float format but RGBA16F, and es3.0-no-float to none.
# A version override alone is not enough: the extensions would still let newer shaders compile.
in_context() {
    local newer_es='-GL_ARB_ES3_1_compatibility -GL_ARB_ES3_2_compatibility' settings
    case $1 in
    es3.0*)
        [[ $1 == es3.0 ]] || newer_es+=' -GL_EXT_color_buffer_float'
        [[ $1 != *no-float ]] || newer_es+=' -GL_EXT_color_buffer_half_float'
        settings=(GLOWNET_TEST_API=gles MESA_GLES_VERSION_OVERRIDE=3.0 MESA_GLSL_VERSION_OVERRIDE=330
            "MESA_EXTENSION_OVERRIDE=$newer_es")
        ;;
    gl3.3)
        settings=(GLOWNET_TEST_API=gl MESA_GL_VERSION_OVERRIDE=3.3 MESA_GLSL_VERSION_OVERRIDE=330
            MESA_EXTENSION_OVERRIDE=-GL_ARB_compute_shader)
        ;;
    gl4.1)
        settings=(GLOWNET_TEST_API=gl MESA_GL_VERSION_OVERRIDE=4.1 MESA_GLSL_VERSION_OVERRIDE=410
            "MESA_EXTENSION_OVERRIDE=-GL_ARB_compute_shader -GL_ARB_ES3_compatibility $newer_es")
        ;;
    *) fail "no context is called $1" ;;
    esac
    # Other vendors' drivers ignore the overrides, so EGL is shown Mesa's alone.
    env __EGL_VENDOR_LIBRARY_FILENAMES=/usr/share/glvnd/egl_vendor.d/50_mesa.json "${settings[@]}" "${@:2}"
}

# run_steps "$@": runs the named steps, or else all of the caller's `steps` array. Step NAME is the function step_NAME.
# Each has a subshell of its own, and an empty folder outside the checkout in $scratch.
run_steps() {
    local name started
    # shellcheck disable=SC2154
    (($#)) || set -- "${steps[@]}"
    for name; do
        if ! declare -F "step_$name" >/dev/null; then
            printf 'usage: %s [STEP...]\nsteps: %s\n' "$0" "${steps[*]}" >&2
            exit 2
        fi
    done
    for name; do
        say "$name"
        started=$SECONDS
        scratch=$(mktemp -d)
        (
            trap 'rm -rf "$scratch"' EXIT
            "step_$name"
        )
        say "$name passed in $((SECONDS - started)) s"
    done
}
