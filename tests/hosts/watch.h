// What watch.c has seen glownet do. The host's own calls do not count.

extern int objects_made, read_backs;
