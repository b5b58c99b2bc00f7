// Writes the Mandelbrot set to a PGM image: the file that the argument names, or mandelbrot.pgm.

#include "mandelbrot.hpp"

#include "example.hpp"

#include <complex>
#include <fstream>

void example(const std::vector<std::string>& arguments) {
    constexpr std::size_t width = 384;
    constexpr std::size_t height = 256;
    constexpr float spacing = 3.0F / width;
    mk::matrix<std::uint8_t> image(height, width);
    mandelbrot_kernel()(mk::grid(width, height), image, width, spacing);
    const std::vector<std::uint8_t> pixels = image.to_host();

    const std::string path = arguments.empty() ? "mandelbrot.pgm" : arguments[0];
    std::ofstream file(path, std::ios::binary);
    file << "P5 " << width << ' ' << height << " 255\n";
    if (!file.write(reinterpret_cast<const char*>(pixels.data()), std::streamsize(pixels.size())).flush())
        throw std::runtime_error("cannot write " + path);

    // Rounding decides a few points on the set's edge.
    double agreeing = 0;
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        const std::size_t row = i / width;
        const std::complex<float> c(float(i % width) * spacing - 2, float(row) * spacing - 1);
        int steps = 0;
        for (std::complex<float> z; steps < 255 && std::norm(z) <= 4; ++steps)
            z = z * z + c;
        agreeing += double(steps == pixels[i]);
    }
    expect_close(path.c_str(), std::array{agreeing / double(pixels.size())}, std::array{1}, 0.01);
}
