// The power and the root of an Lp norm. `pow` is only approximate, so orders 1 and 2 avoid it.

vec4 lp_power(vec4 x, vec4 order) { return order.x == 1.0 ? abs(x) : order.x == 2.0 ? x * x : pow(abs(x), order); }

vec4 lp_root(vec4 sum, vec4 order) { return order.x == 1.0 ? sum : order.x == 2.0 ? sqrt(sum) : pow(sum, 1.0 / order); }
