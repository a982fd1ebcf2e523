plugins {
    id("com.android.library")
}

val oldestAndroid = 24
val rustTargets = mapOf(
    "arm64-v8a" to "aarch64-linux-android",
    "armeabi-v7a" to "armv7-linux-androideabi",
    "x86_64" to "x86_64-linux-android",
)
val cargoOutput: File = layout.buildDirectory.dir("cargo").get().asFile
val nativeLibraries: File = layout.buildDirectory.dir("rust").get().asFile

android {
    namespace = "glownet.library"
    compileSdk = 35
    defaultConfig {
        minSdk = oldestAndroid
        consumerProguardFiles("consumer-rules.pro")
    }
    sourceSets.getByName("main") {
        jniLibs.srcDir(nativeLibraries)
    }
}

for ((abi, rustTarget) in rustTargets) {
    val buildLibrary = tasks.register<Exec>("cargo-$abi") {
        workingDir = projectDir
        environment("CARGO_TARGET_DIR", cargoOutput.path)
        commandLine(
            "cargo", "ndk", "--target", abi, "--platform", "$oldestAndroid",
            "rustc", "--locked", "--release", "--package", "glownet-java", "--lib", "--no-default-features",
            // Android 15 can have 16 KB pages. Before NDK r28 and cargo-ndk 4, a library is aligned to 4 KB.
            "--", "-Clink-arg=-Wl,-z,max-page-size=16384",
        )
        val built = cargoOutput.resolve("$rustTarget/release/libglownet.so")
        val packaged = nativeLibraries.resolve("$abi/libglownet.so")
        doLast {
            built.copyTo(packaged, overwrite = true)
        }
    }
    tasks.named("preBuild") {
        dependsOn(buildLibrary)
    }
}
