data S, X, e
L ~ LKJCholesky(2, 2)
u ~ MultiNormal(X[1], chol=L)
logprior LogDet(S + Diag(u^2)) + Sum(e) + Sum(Solve(S, u))
