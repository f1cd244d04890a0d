//! Classes: bases, virtual functions and pointers to members.

use super::{Feature, STATELESS, TYING};

pub const ALL: &[Feature] = &[
    Feature {
        name: "constructors and destructors",
        header: "struct Guard { int* log; __device__ Guard(int*); __device__ ~Guard(); };
                 struct Outer : Guard { __device__ Outer(int* log) : Guard(log) { *log *= 3; } };",
        definitions: &["«NOINLINE|» __device__ Guard::Guard(int* log) : log(log) { *log += $N; }
                        «NOINLINE|» __device__ Guard::~Guard() { *log += $N; }"],
        users: &["__device__ int scoped(int log) { { «Guard|Outer» guard(&log); } return log; }
                  ON_GPU(scoped$I, scoped(opaque($N)))"],
        ..STATELESS
    },
    Feature {
        name: "virtual functions",
        header: "struct Shape { __device__ virtual int area(int) const «= 0;|{ return 0; }» };
                 struct Square : Shape { int side = $N; __device__ int area(int) const override; };
                 struct Dot : Shape { __device__ int area(int x) const override { return x; } };",
        definitions: &[
            "__device__ int Square::area(int scale) const { return side * side * scale; }",
            "WITH_MAIL(make$I, new ($M) «Square|Square|Dot», 0)",
        ],
        users: &["WITH_MAIL(area$I, ((Shape*)$M)->area($N))"],
        ..TYING
    },
    Feature {
        name: "multiple bases",
        header: "struct Reader { int read = $N; __device__ virtual int get() { return read; } };
                 struct Writer { int wrote = $N; __device__ virtual Writer* put(int) = 0; };
                 struct Pipe : Reader, Writer {
                     __device__ int get() override { return read + wrote; }
                     __device__ «Writer|Pipe»* put(int) override;
                 };",
        definitions: &[
            "__device__ auto Pipe::put(int x) -> decltype(put(0)) { read += x; return this; }",
            "WITH_MAIL(make$I, $M[0] = (Writer*)new ($M + 1) Pipe, 0)",
        ],
        users: &[
            "WITH_MAIL(put$I, ((Writer*)$M[0])->put($N)->wrote)",
            "WITH_MAIL(get$I, ((Reader*)($M + 1))->get())",
        ],
        ..TYING
    },
    Feature {
        name: "virtual bases",
        header: "struct Top { int top = $N; __device__ virtual int sum() { return top; } };
                 struct Left : virtual Top { int left; __device__ Left(); };
                 struct Right : virtual Top { int right = $N; };
                 struct Both : Left, Right { __device__ Both(); __device__ int sum() override; };",
        definitions: &[
            "«NOINLINE|» __device__ Left::Left() : left($N) {}",
            "«NOINLINE|» __device__ Both::Both() { top += $N; }
             __device__ int Both::sum() { return top + left + right; }
             WITH_MAIL(make$I, $M[0] = (Right*)new ($M + 1) Both, 0)",
        ],
        users: &["WITH_MAIL(sum$I, ((Right*)$M[0])->sum() + ((Right*)$M[0])->top)"],
        // clang 15 cannot parse its own text of these constructors.
        may_be_uncut: true,
        ..TYING
    },
    Feature {
        name: "pointers to member functions",
        header: "struct Account {
                     int balance = $N;
                     __device__ int plain(int);
                     __device__ virtual int special(int x) { return balance - x; }
                 };
                 using Method = int (Account::*)(int);",
        definitions: &[
            "__device__ int Account::plain(int x) { return balance + x; }",
            "WITH_MAIL(choose$I, *(Method*)$M = &Account::«plain|special», 0)",
        ],
        users: &["WITH_MAIL(apply$I, (Account().**(Method*)$M)($N))"],
        ..TYING
    },
    Feature {
        name: "pointers to data members",
        header: "struct Point { int x = $N, y = $N; }; __device__ int Point::*axis(int);",
        definitions: &[
            "__device__ int Point::*axis(int n) { return n & 1 ? &Point::x : &Point::y; }",
        ],
        users: &["ON_GPU(coordinate$I, Point().*axis(opaque($N)))"],
        ..STATELESS
    },
    Feature {
        name: "class templates with virtual functions",
        header: "struct Step { __device__ virtual int run(int) = 0; };
                 template <int N> struct Add : Step {
                     __device__ int run(int x) override { static int runs; return x + N + ++runs; }
                 };",
        definitions: &["WITH_MAIL(make$I, new ($M) Add<3>, 0)"],
        users: &["WITH_MAIL(run$I, ((Step*)$M)->run($N))", "ON_GPU(own$I, Add<3>().run($N))"],
        ..TYING
    },
];
