namespace geometry {
struct Shape {
    static int count;
    int id = ++count;
    virtual int area() const = 0;
};

int Shape::count;

class Square : public Shape {
    int side;

public:
    explicit Square(int side) : side(side) {}
    int area() const override { return side * side; }
};
} // namespace geometry

using namespace geometry;

template <class T> struct Pair {
    T first, second;
};

template <class T> T measure(const Shape &shape, Pair<T> pair) {
    return shape.area() + pair.first * pair.second;
}

int main() {
    Square square(6);
    return measure(square, Pair<int>{2, 3}) != 42;
}
