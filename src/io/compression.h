#pragma once

namespace volfilt::io {

/// How much time a writer spends on making a file small.
enum class Compression { None, Fast, Default, Small };

}  // namespace volfilt::io
