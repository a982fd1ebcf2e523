# The native library finds these classes, and their fields, methods and enum constants, by name.
-keep class glownet.* { *; }
