plugins {
    id("com.android.application")
}

android {
    namespace = "glownet.camera"
    compileSdk = 35
    defaultConfig {
        minSdk = 24
        targetSdk = 35
    }
    sourceSets.getByName("main") {
        assets.srcDir(rootDir.resolve("../styles"))
    }
}

dependencies {
    implementation(project(":glownet"))
}
