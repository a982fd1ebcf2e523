pluginManagement {
    repositories {
        google()
        mavenCentral()
    }
}

dependencyResolutionManagement {
    repositories {
        google()
        mavenCentral()
    }
}

rootProject.name = "glownet-camera"
include(":app", ":glownet")
project(":glownet").projectDir = file("../../bindings/java")
