! A Fortran program: a linear solver, a complex Fourier transform, array sections, derived types and recursion.
! It prints through the C library, since Debian has flang's runtime only for the host.
! flang: -O0
! flang: -O2 -g
! run:
! run: -mcpu=neoverse-v2

module output
  use iso_c_binding
  implicit none
  interface
    subroutine putchar(code) bind(c)
      import c_int
      integer(c_int), value :: code
    end subroutine
  end interface
contains
  recursive subroutine print_integer(number)
    integer(8), intent(in) :: number
    if (number < 0) call putchar(iachar('-'))
    if (abs(number) >= 10) call print_integer(abs(number) / 10)
    call putchar(iachar('0') + int(mod(abs(number), 10_8)))
  end subroutine

  ! Prints the label, and each value in thousandths.
  subroutine print_line(label, values)
    character(*), intent(in) :: label
    real(8), intent(in) :: values(:)
    integer :: i
    do i = 1, len_trim(label)
      call putchar(iachar(label(i:i)))
    end do
    do i = 1, size(values)
      call putchar(iachar(' '))
      call print_integer(nint(1000 * values(i), 8))
    end do
    call putchar(10)
  end subroutine
end module

module methods
  implicit none
  type particle
    real(8) :: position, velocity
  end type
contains
  ! Gaussian elimination with partial pivoting. The solution replaces the last column.
  subroutine solve_system(matrix, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: matrix(n, n + 1)
    real(8) :: swapped, factor
    integer :: i, j, k, pivot
    do k = 1, n
      pivot = k
      do i = k + 1, n
        if (abs(matrix(i, k)) > abs(matrix(pivot, k))) pivot = i
      end do
      factor = matrix(pivot, k)
      do j = 1, n + 1
        swapped = matrix(pivot, j)
        matrix(pivot, j) = matrix(k, j)
        matrix(k, j) = swapped / factor
      end do
      do j = n + 1, k, -1
        do i = 1, n
          if (i /= k) matrix(i, j) = matrix(i, j) - matrix(i, k) * matrix(k, j)
        end do
      end do
    end do
  end subroutine

  ! A radix-2 fast Fourier transform of strided sections.
  recursive subroutine transform_signal(signal, spectrum)
    complex(8), intent(in) :: signal(:)
    complex(8), intent(out) :: spectrum(:)
    complex(8) :: odd
    real(8) :: angle
    integer :: k, half
    half = size(signal) / 2
    if (half == 0) then
      spectrum(1) = signal(1)
      return
    end if
    call transform_signal(signal(1::2), spectrum(:half))
    call transform_signal(signal(2::2), spectrum(half + 1:))
    do k = 1, half
      angle = -acos(-1d0) * (k - 1) / half
      odd = cmplx(cos(angle), sin(angle), 8) * spectrum(half + k)
      spectrum(half + k) = spectrum(k) - odd
      spectrum(k) = spectrum(k) + odd
    end do
  end subroutine

  ! One leapfrog step of a harmonic oscillator.
  elemental subroutine advance_particle(state, step)
    type(particle), intent(inout) :: state
    real(8), intent(in) :: step
    state%position = state%position + step / 2 * state%velocity
    state%velocity = state%velocity - step * state%position
    state%position = state%position + step / 2 * state%velocity
  end subroutine
end module

integer(c_int) function main() bind(c)
  use output
  use methods
  implicit none
  real(8), save :: matrix(3, 4) = reshape([2, -3, -2, 1, -1, 1, -1, 2, 2, 8, -11, -3], [3, 4])
  type(particle), save :: particles(2) = [particle(1, 0), particle(0, 2)]
  complex(8) :: signal(64), spectrum(64)
  integer :: i

  ! expect: solution 2000 3000 -1000
  call solve_system(matrix, 3)
  call print_line('solution  ', matrix(:, 4))

  ! A tone in bin 3 with the amplitude 2 - i, and the constant 0.5.
  ! expect: real 32000 0 0 128000 0
  ! expect: imaginary 0 0 0 -64000 0
  do i = 1, 64
    signal(i) = (2, -1) * exp(cmplx(0, 2 * acos(-1d0) * 3 * (i - 1) / 64, 8)) + 0.5d0
  end do
  call transform_signal(signal, spectrum)
  call print_line('real', spectrum(:5)%re)
  call print_line('imaginary', spectrum(:5)%im)

  ! After one unit of time the positions are cos(1) and 2 sin(1).
  ! expect: positions 540 1683
  do i = 1, 1000
    call advance_particle(particles, 1d-3)
  end do
  call print_line('positions', particles%position)
  main = 0
end function
