// The second pass of an L2 search keeps each row's least keys in each slice. A group owns a
// ScreenTask at a time. Without tensor cores it multiplies two panels, and a work-item owns the
// products of one run of each.
#pragma once

#include "match/kernels/l2_tensor_cores.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kPanelRuns, kPanelRows / kRunRows);
INT_CONSTANT(kLineFours, kPanelRows / 4);
INT_CONSTANT(kHeldFours, kPanelDepth* kLineFours);
INT_CONSTANT(kFetchedFours, kHeldFours / kMatchTile);  // What a work-item fetches from each panel.

typedef struct {
  FourFloats own[kHeldFours];
  FourFloats other[kHeldFours];
  float least[kPanelRuns][kPanelRows + 1];  // The odd length keeps runs on different banks.
  RunKeys upper_keys[kPanelRows];
} PanelScratch;

typedef struct {
  FourFloats own[kFetchedFours];
  FourFloats other[kFetchedFours];
} FetchedLines;

DEVICE FetchedLines fetch_lines(const GLOBAL float* copies, int lines, int own_row, int other_row,
                                int line) {
  const GLOBAL FourFloats* fours = (const GLOBAL FourFloats*)copies + line * kLineFours + item_id();
  FetchedLines fetched;
  UNROLL for (int part = 0; part < kFetchedFours; ++part) {
    fetched.own[part] = fours[own_row / 4 * lines + part * kMatchTile];
    fetched.other[part] = fours[other_row / 4 * lines + part * kMatchTile];
  }
  return fetched;
}

DEVICE DescriptorChunk run_in_line(const LOCAL FourFloats* lines, int line, int run) {
  const FourFloats low = lines[line * kLineFours + run];
  const FourFloats high = lines[line * kLineFours + kPanelRuns + run];
  DescriptorChunk joined;
  UNROLL for (int row = 0; row < 4; ++row) {
    joined.values[row] = low.values[row];
    joined.values[4 + row] = high.values[row];
  }
  return joined;
}

__attribute__((always_inline)) DEVICE void screen_panels(ScreenTask task, int lines,
                                                         const GLOBAL float* copies,
                                                         const GLOBAL float* half_norms,
                                                         const GLOBAL float* signs,
                                                         LOCAL PanelScratch* scratch) {
  RunKeys kept[kRoles];
  FOR_EACH_ROLE(role) { kept[role] = no_run_keys(); }
  FetchedLines fetched = fetch_lines(copies, lines, task.first_own, task.begin, 0);

  for (int first = task.begin; first < task.end; first += kPanelRows) {
    for (int role = 0; role < kRoles; ++role) {
      // Neighbouring work-items share one run or the other, which local memory broadcasts in one
      // read.
      const int own_run = role_id(role) / kTeamSize * 2 + item_id() % 2;
      const int other_run = item_id() % kTeamSize / 2;
      const bool moves_on = role == kRoles - 1 && first + kPanelRows < task.end;
      const DescriptorChunk starts =
          ((const GLOBAL DescriptorChunk*)(half_norms + first))[other_run];
      const DescriptorChunk other_signs =
          ((const GLOBAL DescriptorChunk*)(signs + first))[other_run];
      const DescriptorChunk own_signs =
          ((const GLOBAL DescriptorChunk*)(signs + task.first_own))[own_run];
      float sums[kRunRows][kRunRows];
      UNROLL for (int row = 0; row < kRunRows; ++row) {
        UNROLL for (int column = 0; column < kRunRows; ++column) {
          sums[row][column] = signed_start(starts.values[column], -kFarAway * own_signs.values[row],
                                           other_signs.values[column]);
        }
      }
      for (int held = 0; held < lines; held += kPanelDepth) {
        group_barrier();
        UNROLL for (int part = 0; part < kFetchedFours; ++part) {
          scratch->own[part * kMatchTile + item_id()] = fetched.own[part];
          scratch->other[part * kMatchTile + item_id()] = fetched.other[part];
        }
        group_barrier();
        // The next lines are prefetched while these are multiplied.
        const bool is_last = held + kPanelDepth == lines;
        fetched = fetch_lines(copies, lines, task.first_own,
                              is_last && moves_on ? first + kPanelRows : first,
                              is_last ? 0 : held + kPanelDepth);
        UNROLL_FOUR for (int line = 0; line < kPanelDepth; ++line) {
          const DescriptorChunk own = run_in_line(scratch->own, line, own_run);
          const DescriptorChunk other = run_in_line(scratch->other, line, other_run);
          UNROLL for (int row = 0; row < kRunRows; ++row) {
            UNROLL for (int column = 0; column < kRunRows; ++column) {
              sums[row][column] -= own.values[row] * other.values[column];
            }
          }
        }
      }
      UNROLL for (int row = 0; row < kRunRows; ++row) {
        float least = sums[row][0];
        UNROLL for (int column = 1; column < kRunRows; ++column) {
          least = fminf(least, sums[row][column]);
        }
        scratch->least[other_run][own_run * kRunRows + row] = least;
      }
    }
    group_barrier();
    // For the keys, two roles share a row, and each takes half of a panel's runs.
    FOR_EACH_ROLE(role) {
      const int row = role_id(role) % kPanelRows;
      const int first_run = role_id(role) / kPanelRows * (kPanelRuns / 2);
      const float half_norm = half_norms[task.first_own + row];
      UNROLL for (int run = 0; run < kPanelRuns / 2; ++run) {
        offer_run_key(&kept[role], run_key(scratch->least[first_run + run][row] + half_norm,
                                           (first - task.begin) / kRunRows + first_run + run));
      }
    }
  }

  FOR_EACH_ROLE(role) {
    if (role_id(role) >= kPanelRows) scratch->upper_keys[role_id(role) - kPanelRows] = kept[role];
  }
  group_barrier();
  FOR_EACH_ROLE(role) {
    if (role_id(role) >= min_int(task.own_rows, kPanelRows)) continue;
    const RunKeys upper = scratch->upper_keys[role_id(role)];
    UNROLL for (int rank = 0; rank < kKeptKeys; ++rank)
        offer_run_key(&kept[role], upper.keys[rank]);
    task.keys[role_id(role)] = kept[role];
  }
}

DEVICE int count_tasks(ScreenSplit split) {
  return divide_up(split.count, split.tile_rows) * split.slices;
}

DEVICE ScreenTask screen_task(ScreenSplits splits, int index, GLOBAL RunKeys* keys) {
  const bool is_forward = index < count_tasks(splits.forward);
  const ScreenSplit split = is_forward ? splits.forward : splits.reverse;
  const int within = is_forward ? index : index - count_tasks(splits.forward);
  const int slice = within % split.slices;
  const int first_row = within / split.slices * split.tile_rows;
  const int begin = split.begin + slice * split.slice_rows;
  const ScreenTask task = {split.own_copies + first_row, split.count - first_row,
                           split.other_copies + begin,
                           split.other_copies + min_int(begin + split.slice_rows, split.end),
                           keys + split.first_keys + slice * split.count + first_row};
  return task;
}

// Each length is a kernel of its own, so that none pays for another's registers.
#define SCREEN_KERNEL(declaration, scratch, screen)                                              \
  declaration(const GLOBAL MatchParams* params, int chunks, const GLOBAL int* query_counts,      \
              const GLOBAL int* train_counts, const GLOBAL float* copies,                        \
              const GLOBAL float* half_norms, const GLOBAL float* signs, GLOBAL RunKeys* keys) { \
    await_earlier_launches();                                                                    \
    LOCAL_STORAGE scratch;                                                                       \
    const ScreenSplits splits = split_screens(params, query_counts, train_counts);               \
    const int tasks = count_tasks(splits.forward) + count_tasks(splits.reverse);                 \
    for (int index = group_id(); index < tasks; index += group_count()) {                        \
      const ScreenTask task = screen_task(splits, index, keys);                                  \
      screen;                                                                                    \
    }                                                                                            \
  }
#define PANEL_KERNEL(name)                         \
  SCREEN_KERNEL(KERNEL name, PanelScratch scratch, \
                screen_panels(task, panel_lines(chunks), copies, half_norms, signs, &scratch))

PANEL_KERNEL(screen_l2)

#if defined(HAS_HALF_TENSOR_CORES)
// Left alone, the compiler takes so many registers that a multiprocessor holds only one group.
#define SPANS_KERNEL(name, spans)                                                         \
  SCREEN_KERNEL(                                                                          \
      extern "C" __global__ __launch_bounds__(kMatchTile, kLongSpans / spans) void name,  \
      Stage<spans> stages[2],                                                             \
      (is_signed(params)                                                                  \
           ? screen_on_tensor_cores<spans, true>(task, copies, half_norms, signs, stages) \
           : screen_on_tensor_cores<spans, false>(task, copies, half_norms, signs, stages)))
#elif defined(__cplusplus)
#define SPANS_KERNEL(name, spans) PANEL_KERNEL(name)
#else
// OpenCL would take seconds to build the same kernel twice more.
#define SPANS_KERNEL(name, spans)
#endif

SPANS_KERNEL(screen_l2_64, kShortSpans)
SPANS_KERNEL(screen_l2_128, kLongSpans)

END_SHARED_CODE
