#include <type_traits>

template <class T> struct hip_build_is_plain {
    static const bool value = !std::is_function<T>::value;
};
template <class T> struct hip_build_is_plain<T *const> : hip_build_is_plain<T> {};
template <class T> struct hip_build_is_plain<T *> : hip_build_is_plain<T> {};
template <class T> struct hip_build_is_plain<T &> : hip_build_is_plain<T> {};
template <class T> struct hip_build_is_plain<T &&> : hip_build_is_plain<T> {};
template <class T, unsigned long N> struct hip_build_is_plain<T[N]> : hip_build_is_plain<T> {};

template <class R> struct hip_build_is_plain<R()> : hip_build_is_plain<R> {};
template <class R, class A, class... B> struct hip_build_is_plain<R(A, B...)> {
    static const bool value = hip_build_is_plain<A>::value && hip_build_is_plain<R(B...)>::value;
};
template <class R, class... A>
struct hip_build_is_plain<R(A..., ...)> : hip_build_is_plain<R(A...)> {};

#ifdef __cpp_noexcept_function_type
template <class R, class... A>
struct hip_build_is_plain<R(A...) noexcept> : hip_build_is_plain<R(A...)> {};
template <class R, class... A>
struct hip_build_is_plain<R(A..., ...) noexcept> : hip_build_is_plain<R(A...)> {};
#endif

// nvcc does not know calling conventions. Of two instances that differ only in one, it would give
// the host compiler the first twice, so each question has its number in its instance.
template <int Question, class T> struct hip_build_convention : hip_build_is_plain<T> {};
