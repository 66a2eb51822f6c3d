data m, N
param h0
h[1] = h0
for t in 2:N {
  h[t] = 0.5 h[t-1]
  if t > 2 { loglik -h[t]^2 }
}
m ~ Normal(h, 1)
