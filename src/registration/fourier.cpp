#include "registration/fourier.hpp"

#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/fourier.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

constexpr int kStrip = ComplexSquare::kStrip;
constexpr int kRun = 2 * kStrip;

struct Complex {
  Floats real, imaginary;
};

HWY_INLINE Complex load_complex(const float* at) { return {load(at), load(at + kStrip)}; }
HWY_INLINE void store_complex(Complex value, float* at) {
  store(value.real, at);
  store(value.imaginary, at + kStrip);
}
HWY_INLINE Complex sum(Complex a, Complex b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}
HWY_INLINE Complex difference(Complex a, Complex b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}
HWY_INLINE Complex product(Complex a, Complex b) {
  return {hn::NegMulAdd(a.imaginary, b.imaginary, a.real * b.real),
          hn::MulAdd(a.imaginary, b.real, a.real * b.imaginary)};
}

/// The forward transform decimates in frequency and the inverse in time. The one leaves the rows in
/// the bit-reversed order that the other needs.
void transform_strip(float* strip, int side, const std::complex<float>* twiddles, bool is_inverse) {
  for (int pass = 1; pass < side; pass *= 2) {
    const int gap = is_inverse ? pass : side / (2 * pass);
    const int twiddle_step = side / (2 * gap);
    for (int within = 0; within < gap; ++within) {
      const std::complex<float> turn = twiddles[within * twiddle_step];
      const Complex twiddle{all(turn.real()), all(is_inverse ? -turn.imag() : turn.imag())};
      for (int row = within; row < side; row += 2 * gap) {
        for (int lane = 0; lane < kStrip; lane += kLanes) {
          float* upper = strip + row * kRun + lane;
          float* lower = upper + gap * kRun;
          const Complex a = load_complex(upper);
          const Complex b =
              is_inverse ? product(load_complex(lower), twiddle) : load_complex(lower);
          store_complex(sum(a, b), upper);
          store_complex(is_inverse ? difference(a, b) : product(difference(a, b), twiddle), lower);
        }
      }
    }
  }
}

/// Exchanges two blocks of kStrip runs, and transposes both. They may be the same.
void swap_transposed(float* one, float* other) {
#if HWY_TARGET == HWY_SCALAR
  for (int part = 0; part < kRun; part += kStrip) {
    for (int row = 0; row < kStrip; ++row) {
      for (int column = one == other ? row : 0; column < kStrip; ++column) {
        std::swap(one[row * kRun + part + column], other[column * kRun + part + row]);
      }
    }
  }
#else
  constexpr hn::Full128<float> kQuad;
  constexpr hn::Full128<std::uint64_t> kPairs;
  using Quads = std::array<hn::Vec<decltype(kQuad)>, 4>;
  const auto load_transposed = [&](const float* at) HWY_ATTR {
    const auto row = [&](int index) HWY_ATTR { return hn::LoadU(kQuad, at + index * kRun); };
    const auto pairs = [&](auto values) HWY_ATTR { return hn::BitCast(kPairs, values); };
    const auto upper_left = pairs(hn::InterleaveLower(kQuad, row(0), row(1)));
    const auto lower_left = pairs(hn::InterleaveLower(kQuad, row(2), row(3)));
    const auto upper_right = pairs(hn::InterleaveUpper(kQuad, row(0), row(1)));
    const auto lower_right = pairs(hn::InterleaveUpper(kQuad, row(2), row(3)));
    return Quads{hn::BitCast(kQuad, hn::InterleaveLower(kPairs, upper_left, lower_left)),
                 hn::BitCast(kQuad, hn::InterleaveUpper(kPairs, upper_left, lower_left)),
                 hn::BitCast(kQuad, hn::InterleaveLower(kPairs, upper_right, lower_right)),
                 hn::BitCast(kQuad, hn::InterleaveUpper(kPairs, upper_right, lower_right))};
  };
  for (int part = 0; part < kRun; part += kStrip) {
    for (int row = 0; row < kStrip; row += 4) {
      for (int column = one == other ? row : 0; column < kStrip; column += 4) {
        float* here = one + row * kRun + part + column;
        float* there = other + column * kRun + part + row;
        const Quads from_here = load_transposed(here);
        const Quads from_there = load_transposed(there);
        for (int index = 0; index < 4; ++index) {
          hn::StoreU(from_there[index], kQuad, here + index * kRun);
          hn::StoreU(from_here[index], kQuad, there + index * kRun);
        }
      }
    }
  }
#endif
}

void multiply_strip(float* strip, const float* other, int side, float scale) {
  for (int at = 0; at < side * kRun; at += kRun) {
    for (int lane = at; lane < at + kStrip; lane += kLanes) {
      const Complex factor = load_complex(other + lane);
      store_complex(product(load_complex(strip + lane),
                            {factor.real * all(scale), factor.imaginary * all(-scale)}),
                    strip + lane);
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(transform_strip);
HWY_EXPORT(swap_transposed);
HWY_EXPORT(multiply_strip);

namespace {

template <class Task>
void for_each_strip(ThreadPool* pool, int side, const Task& task) {
  for_each_of(pool, side / ComplexSquare::kStrip,
              [&](int strip) { task(strip * ComplexSquare::kStrip); });
}

}  // namespace

void ComplexSquare::reset(int side) {
  values_.assign(2 * static_cast<std::size_t>(side) * side, 0.0F);
  if (side == side_) return;
  twiddles_.resize(side / 2);
  for (int index = 0; index < side / 2; ++index) {
    twiddles_[index] = std::polar(1.0, -2 * std::numbers::pi * index / side);
  }
  side_ = side;
}

void ComplexSquare::transform_both_ways(bool is_inverse, ThreadPool* pool) {
  const auto down_columns = [&](int x) {
    HWY_DYNAMIC_DISPATCH(transform_strip)(run(x, 0), side_, twiddles_.data(), is_inverse);
  };
  for_each_strip(pool, side_, down_columns);
  for_each_strip(pool, side_, [&](int x) {
    for (int y = x; y < side_; y += kStrip)
      HWY_DYNAMIC_DISPATCH(swap_transposed)(run(x, y), run(y, x));
  });
  for_each_strip(pool, side_, down_columns);
}

void ComplexSquare::transform(ThreadPool* pool) { transform_both_ways(false, pool); }

void ComplexSquare::correlate_with(const ComplexSquare& other, ThreadPool* pool) {
  const float scale = 1.0F / static_cast<float>(side_ * side_);
  for_each_strip(pool, side_, [&](int x) {
    HWY_DYNAMIC_DISPATCH(multiply_strip)(run(x, 0), other.run(x, 0), side_, scale);
  });
  transform_both_ways(true, pool);
}

}  // namespace saccade::detail
#endif
