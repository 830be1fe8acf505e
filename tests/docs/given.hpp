// What the manual's C++ blocks use without declaring it.
#pragma once

#include <iostream>
#include <opencv2/core.hpp>
#include <saccade/saccade.hpp>
#include <string>

// Stands for the reader's own code. The test requires that each one is reached.
#define use(...) reach(__LINE__, __VA_ARGS__)

template <class... Values>
void reach(int line, const Values&... /*values*/) {
  std::cout << "reached line " << line << '\n';
}

inline cv::Mat read_mat(const char* file) {
  auto image = saccade::read_grey(file);
  return cv::Mat(image.height(), image.width(), CV_8UC1, image.data()).clone();
}

inline const saccade::Device device;
inline const std::filesystem::path path = "recording";
inline const cv::Mat mat_a = read_mat("a.png");
inline const cv::Mat mat_b = read_mat("b.png");
