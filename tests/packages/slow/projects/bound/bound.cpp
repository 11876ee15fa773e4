// bound.cpp: an extension in C++, whose class Python can derive from.
#include <pybind11/functional.h>
#include <pybind11/stl.h>

namespace py = pybind11;

struct Shape {
    virtual ~Shape() = default;
    virtual double area() const = 0;
};

struct ShapeInPython : Shape {
    double area() const override { PYBIND11_OVERRIDE_PURE(double, Shape, area); }
};

PYBIND11_MODULE(bound, module)
{
    py::class_<Shape, ShapeInPython>(module, "Shape", py::dynamic_attr()).def(py::init<>()).def("area", &Shape::area);
    module.def("areas", [](const std::vector<Shape *> &shapes, const std::function<double(double)> &scale) {
        if (shapes.empty())
            throw std::invalid_argument("no shapes");
        std::vector<double> areas;
        for (const Shape *shape : shapes)
            areas.push_back(scale(shape->area()));
        return areas;
    });
}
