data r
param a, b
h[1] = a; q[1] = 0
for t in 2:403 { h[t] = b*h[t-1] + r[t]; q[t] = Tanh(q[t-1] * a) }
r ~ Normal(h + q, 1)
##
