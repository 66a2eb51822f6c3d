 v~Normal(0,3^2) + x1~Normal(0,Exp(v)) + w0u0^2/2
