data r
param a[9]
for i in 1:9 { h[i, 1] = a[i]; for t in 2:7 { h[i, t] = Sin(h[i, t-1]) + r[t] } }
loglik -Sum(h^2)
##
