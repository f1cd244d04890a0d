// The common parts of `cuda::std`. clang lets device code call all that is `constexpr` in the
// host's library, so that serves.
#pragma once

#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

namespace cuda {
namespace std {

using namespace ::std;

template <class T> struct numeric_limits : ::std::numeric_limits<T> {
    // The host's library would answer zero for `__half`.
    static_assert(::std::numeric_limits<T>::is_specialized,
                  "on AMD GPUs only built-in types have limits: write the number itself");
};

}  // namespace std
}  // namespace cuda
