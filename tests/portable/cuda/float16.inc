// The cases of one format of 16 bits, as the body of a kernel.
ONE a = NAME(__ushort_as_, )(BITS[0]), b = NAME(__short_as_, )(BITS[1]);
ONE c = NAME(__ushort_as_, )(BITS[2]);
TWO p = NAME(__halves2, 2)(a, b), q = NAME(make_, 2)(b, c), r(c, a);
float f = in.f[0];

#define ROUNDED(before, after, x)                                              \
    EXACT(NAME(before, after##_rn)(x)), EXACT(NAME(before, after##_rz)(x)),    \
        EXACT(NAME(before, after##_rd)(x)), EXACT(NAME(before, after##_ru)(x))
#define TO_AND_FROM(name, integer) ROUNDED(__, 2##name, a), ROUNDED(__##name##2, , integer)
ROUNDED(__float2, , f);
TO_AND_FROM(short, in.u[0]); TO_AND_FROM(ushort, in.u[0]);
TO_AND_FROM(int, in.u[0]); TO_AND_FROM(uint, in.u[0]);
TO_AND_FROM(ll, in.l[0]); TO_AND_FROM(ull, in.l[0]);
EXACT(NAME(__float2, )(f)); EXACT(NAME(__double2, )(in.d[0])); EXACT(NAME(__, 2float)(a));
EXACT(NAME(__, _as_short)(a));
EXACT(ONE(f)); EXACT(ONE(in.d[0])); EXACT(ONE(in.u[0])); EXACT(ONE(int(in.u[0])));
EXACT(ONE(short(in.u[0]))); EXACT(ONE(in.l[0])); EXACT(ONE(long(in.l[0])));
EXACT(float(a)); EXACT(double(a)); EXACT(bool(a)); EXACT(char(a)); EXACT(uint8_t(a));
EXACT(int8_t(a)); EXACT(short(a)); EXACT(int(a)); EXACT(unsigned(a)); EXACT(long(a)); EXACT(size_t(a));

EXACT(NAME(__floats2, 2_rn)(f, in.f[1])); EXACT(NAME(__float2, 2_rn)(f));
EXACT(NAME(__float22, 2_rn)(NAME(__, 22float2)(p)));
EXACT(NAME(__float2, )(f * in.f[1])); EXACT(NAME(__float2, )(-0.5f * in.f[2]));
EXACT(NAME(__low2, )(p)); EXACT(NAME(__high2, )(p)); EXACT(NAME(__low2, 2)(p));
EXACT(NAME(__high2, 2)(p)); EXACT(NAME(__lows2, 2)(p, q)); EXACT(NAME(__highs2, 2)(p, q));
EXACT(__lowhigh2highlow(p)); EXACT(__low2float(p)); EXACT(__high2float(p)); EXACT(TWICE(a));

#define UNARY(one, two) EXACT(one(a)), EXACT(two(p))
#define BINARY(name, suffix) EXACT(name##suffix(a, b)), EXACT(name##2##suffix(p, q))
#define FUSED(suffix) EXACT(__hfma##suffix(a, b, c)), EXACT(__hfma2##suffix(p, q, r))
UNARY(__hneg, __hneg2); UNARY(__habs, __habs2); UNARY(__hisnan, __hisnan2); EXACT(__hisinf(a));
UNARY(hceil, h2ceil); UNARY(hfloor, h2floor); UNARY(hrint, h2rint); UNARY(htrunc, h2trunc);
BINARY(__hadd, ); BINARY(__hadd, _rn); BINARY(__hadd, _sat);
BINARY(__hsub, ); BINARY(__hsub, _rn); BINARY(__hsub, _sat);
BINARY(__hmul, ); BINARY(__hmul, _rn); BINARY(__hmul, _sat);
BINARY(__hmin, ); BINARY(__hmin, _nan); BINARY(__hmax, ); BINARY(__hmax, _nan);
FUSED(); FUSED(_sat); FUSED(_relu);
EXACT(__hdiv(a, b)); EXACT(__h2div(p, q)); EXACT(__hadd_rn(__hmul_rn(a, c), b));

#define MATHS(name) NEAR(1, h##name(a)), NEAR(1, h2##name(q).y)
MATHS(rcp); MATHS(sqrt); MATHS(rsqrt); MATHS(exp); MATHS(exp2); MATHS(exp10);
MATHS(log); MATHS(log2); MATHS(log10); MATHS(sin); MATHS(cos);

#define COMPARISON(name) \
    BINARY(__h##name, ), EXACT(__h##name##2_mask(p, q)), EXACT(__hb##name##2(p, q))
#define COMPARISONS(name) COMPARISON(name), COMPARISON(name##u)
COMPARISONS(eq); COMPARISONS(ne); COMPARISONS(lt); COMPARISONS(le); COMPARISONS(gt); COMPARISONS(ge);

#define OPERATOR(op) EXACT(a op b), EXACT(p op q)
OPERATOR(+); OPERATOR(-); OPERATOR(*); OPERATOR(/);
OPERATOR(==); OPERATOR(!=); OPERATOR(<); OPERATOR(<=); OPERATOR(>); OPERATOR(>=);
EXACT(-a); EXACT(+p); EXACT(a++); EXACT(--b); EXACT(++p); EXACT(q--); EXACT(c /= a); EXACT(r -= q);

#undef ONE
#undef TWO
#undef NAME
#undef BITS
#undef TWICE
